import { useEffect, useState } from "react";
import { HabitatConnection } from "../../client/api/connection.ts";
import { Toasts } from "../ui/toasts.tsx";
import { HabitatProvider, useLinkStatus } from "./habitat.tsx";
import { ListsProvider } from "./lists.tsx";
import { Shell } from "./Shell.tsx";
import { SignIn } from "./SignIn.tsx";
import { token } from "./sign-in.ts";
import { useStore } from "./store.ts";

function SignedIn() {
  if (useLinkStatus().state === "refused") return <SignIn refused />;
  return (
    <ListsProvider>
      <Shell />
      <Toasts />
    </ListsProvider>
  );
}

function Connected({ secret }: { secret: string }) {
  const [habitat] = useState(() => new HabitatConnection({ habitatUrl: location.origin, token: secret }));
  useEffect(() => () => habitat.close(), [habitat]);
  return (
    <HabitatProvider habitat={habitat}>
      <SignedIn />
    </HabitatProvider>
  );
}

export function App() {
  const secret = useStore(token);
  return secret ? <Connected key={secret} secret={secret} /> : <SignIn />;
}
