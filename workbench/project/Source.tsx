import { FileLink } from "../code/FileLink.tsx";

/** The Preview cannot open what is in the user's own folder. */
export const Source = ({ path }: { path: string }) => (
  <div className="mono faint project-wrap">{path.startsWith("~/") ? path : <FileLink path={path} />}</div>
);
