import { Component, type ReactNode } from "react";
import { Failed } from "./controls.tsx";

/** A fault in one part of the page, or a script that an upgrade has replaced, leaves the rest working. */
export class Boundary extends Component<{ children: ReactNode }, { error?: unknown }> {
  override state: { error?: unknown } = {};

  static getDerivedStateFromError = (error: unknown) => ({ error });

  override render() {
    return this.state.error ? <Failed error={this.state.error} retry={() => location.reload()} /> : this.props.children;
  }
}
