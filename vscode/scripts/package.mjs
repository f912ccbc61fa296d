// Builds a .vsix with the server inside, for each platform that is named: by default this machine's, or `all`.
import { execFileSync } from "node:child_process";
import { cpSync, mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { createVSIX } from "@vscode/vsce";
import { buildSync } from "esbuild";

const extension = resolve(import.meta.dirname, "..");
const root = resolve(extension, "..");

const platforms = new Map(
  Object.entries({ linux: "linux", darwin: "darwin", win32: "windows" }).flatMap(([system, GOOS]) =>
    Object.entries({ x64: "amd64", arm64: "arm64" }).map(([processor, GOARCH]) => [`${system}-${processor}`, { GOOS, GOARCH }]),
  ),
);

/**
 * @param {string} target
 * @param {string} folder
 */
async function pack(target, folder) {
  const platform = platforms.get(target);
  const stage = mkdtempSync(join(tmpdir(), "cloakpipe-vsix-"));
  try {
    for (const name of ["package.json", "README.md", "languages", "syntaxes", "walkthrough"]) {
      cpSync(join(extension, name), join(stage, name), { recursive: true });
    }
    cpSync(join(root, "LICENSE"), join(stage, "LICENSE"));
    buildSync({
      entryPoints: [join(extension, "src", "extension.ts")], outdir: join(stage, "out"),
      bundle: true, minify: true, platform: "node", external: ["vscode"],
    });
    const server = join(stage, "server", platform?.GOOS === "windows" ? "cloakpipe.exe" : "cloakpipe");
    execFileSync("go", ["build", "-ldflags=-s -w", "-trimpath", "-o", server, "./cmd/cloakpipe"], {
      cwd: root, stdio: "inherit", env: { ...process.env, ...platform, CGO_ENABLED: "0" },
    });
    mkdirSync(folder, { recursive: true });
    await createVSIX({ cwd: stage, target, packagePath: join(folder, `cloakpipe-${target}.vsix`), dependencies: false, allowMissingRepository: true });
  } finally {
    rmSync(stage, { recursive: true });
  }
}

const { values, positionals } = parseArgs({ allowPositionals: true, options: { out: { type: "string", default: join(root, "dist") } } });
const named = positionals.length > 0 ? positionals : [`${process.platform}-${process.arch}`];
const targets = named.flatMap((name) => (name === "all" ? [...platforms.keys()] : [name]));
const unknown = targets.find((target) => !platforms.has(target));
if (unknown !== undefined) {
  console.error(`There is no build for ${unknown}; name all, or some of ${[...platforms.keys()].join(", ")}.`);
  process.exit(2);
}
for (const target of targets) {
  await pack(target, resolve(values.out));
}
