import { spawn } from "node:child_process";

// Runs `nodgate hook` on one event, and gives its answer. Rejects unless the hook gave a whole one.
function hook(event, signal, seconds = SECONDS) {
  return new Promise((resolve, reject) => {
    const options = { stdio: ["pipe", "pipe", "ignore"], timeout: seconds * 1000, signal };
    const child = spawn(COMMAND[0], [...COMMAND.slice(1), "--timeout", `${seconds}`], options);
    let output = "";
    child.on("error", reject);
    child.stdin.on("error", () => {}).end(JSON.stringify(event));
    child.stdout.setEncoding("utf8").on("data", (text) => (output += text));
    child.on("close", (code) => (code === 0 ? resolve(output) : reject(new Error(`exit code ${code}`))));
  }).then(JSON.parse);
}

// Why a call must not run, or undefined if it may.
async function objection(event, signal) {
  try {
    const answer = await hook(event, signal);
    return answer.decision === "deny" ? answer.reason : undefined;
  } catch (error) {
    return `The nodgate hook could not run: ${error.message}`;
  }
}

// For events that decide nothing, and so must never fail.
function tell(event, signal, seconds) {
  return hook(event, signal, seconds).catch(() => ({}));
}
