// Bundles the console into the folder that is named on the command line, with the licences of what the bundle holds.

import { build } from "esbuild";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parseArgs } from "node:util";

const { outdir } = parseArgs({ options: { outdir: { type: "string", default: "dist" } } }).values;

const { metafile } = await build({
  entryPoints: [{ in: "src/main.tsx", out: "console" }, { in: "src/styles/main.css", out: "console" }, "src/index.html", "src/icon.svg"],
  loader: { ".html": "copy", ".svg": "copy" },
  entryNames: "[name]",
  outdir,
  bundle: true,
  minify: true,
  format: "esm",
  target: "es2023",
  metafile: true,
  logLevel: "warning",
});

const bundled = Object.values(metafile.outputs)
  .flatMap(({ inputs }) => Object.entries(inputs))
  .filter(([, { bytesInOutput }]) => bytesInOutput > 0)
  .flatMap(([path]) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(path) ?? []);

const notices = [...new Set(bundled)].sort().map((folder) => {
  const { name, version, license } = JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
  const file = readdirSync(folder).find((entry) => /^licen[cs]e/i.test(entry));
  if (!file) throw new Error(`${name} is in the bundle, and has no licence file`);
  return `${"=".repeat(80)}\n${name} ${version} (${license})\n\n${readFileSync(join(folder, file), "utf8").trim()}\n`;
});
writeFileSync(join(outdir, "notices.txt"), notices.join("\n"));
