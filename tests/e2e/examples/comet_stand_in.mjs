// Stands in for Comet: one run with one approval step, and the checks that its resolveWait makes.
// node comet_stand_in.mjs BRIDGE [changes]
const [bridge, changes] = process.argv.slice(2);
const { runWithApprovals } = await import(bridge);

const wait = {
  id: "wait-1",
  status: "pending",
  proposal: { title: "Quarterly report", body: "Sales rose." },
  proposalHash: "hash-1",
  choices: ["approved", "rejected"],
};
const run = { status: "waiting", waits: [wait] };

const runtime = {
  async runUntilBlocked() {
    if (wait.status !== "pending") run.status = wait.choice === "approved" ? "published" : "dropped";
    const snapshot = structuredClone(run);
    if (changes) wait.proposalHash = "hash-2";
    return { run: snapshot };
  },
  async resolveWait({ waitId, proposalHash, decisionId, choice }) {
    if (waitId !== wait.id) throw new Error("WAIT_NOT_FOUND");
    if (proposalHash !== wait.proposalHash) throw new Error("STALE_PROPOSAL");
    if (!decisionId || !wait.choices.includes(choice)) throw new Error("INVALID_DECISION");
    Object.assign(wait, { status: "resolved", choice });
    return run;
  },
};

await runWithApprovals(runtime, { runId: "run-1", executorId: "local" }).then(
  ({ status }) => console.log(status),
  ({ message }) => console.log(message),
);
