export const TEXT_EXTENSIONS: string[];
export function textModule(text: string): string;
