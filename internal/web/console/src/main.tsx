/*! Includes Preact, CodeMirror and uPlot. Their licences are in notices.txt. */
import { render } from "preact";
import { App } from "./App";
import { restoreTheme } from "./theme";

restoreTheme();
render(<App />, document.getElementById("app")!);
