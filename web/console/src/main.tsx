/*! Includes Preact. Copyright (c) 2015-present Jason Miller. MIT License. */
import { render } from "preact";
import { App } from "./App";
import { restoreTheme } from "./ThemeButton";

restoreTheme();
render(<App />, document.getElementById("app")!);
