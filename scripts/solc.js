#!/usr/bin/env node
// Gives the npm build of solc the two command-line forms that forge and py-solc-x use.
// Their own downloads of a native compiler need more than a package registry.
"use strict";

const fs = require("node:fs");
const path = require("node:path");
// By default V8 spends longer optimising the compiler than a small build takes to run.
require("node:v8").setFlagsFromString("--wasm-tiering-budget=100000000");
const solc = require("solc");

const args = process.argv.slice(2);
const valuesOf = (flag) => args.filter((_, index) => args[index - 1] === flag);

function readImport(name) {
  const roots = [...valuesOf("--base-path"), ...valuesOf("--include-path"), "."];
  const file = roots.map((root) => path.resolve(root, name)).find(fs.existsSync);
  return file ? { contents: fs.readFileSync(file, "utf8") } : { error: `${name} was not found` };
}

// No process.exit() here: it would cut piped output short.
if (args.includes("--version")) {
  console.log(`solc, the solidity compiler commandline interface\nVersion: ${solc.version()}`);
} else if (args.includes("--standard-json")) {
  process.stdout.write(solc.compile(fs.readFileSync(0, "utf8"), { import: readImport }));
} else {
  console.error("Only --version and --standard-json are supported.");
  process.exitCode = 2;
}
