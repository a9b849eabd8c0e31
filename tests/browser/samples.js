// Calls for the tests and the screenshots.

export const DATABASE = { question: "Which database?", options: ["Postgres", "SQLite"], recommended: 1 };

export const TRIP = {
  questions: [
    { id: "season", header: "Season", question: "When?", options: ["Spring", "Fall"], recommended: 1 },
    {
      id: "days",
      question: "Doing what?",
      options: ["Food", "Art, old and new", "Nature"],
      multiSelect: true,
    },
    { id: "budget", header: "Budget", question: "How much?" },
  ],
};

export const SESSIONS = {
  context: `Logins are lost on every deploy, because sessions live in memory (\`src/auth/store.ts\`).

| Store | New service | Reads |
|---|---|---|
| Postgres | no | one query a request |
| Redis | yes | in memory |`,
  questions: [
    {
      header: "Session store",
      question: "Where should sessions be kept?",
      recommended: 0,
      options: [
        { label: "Postgres", description: "One more table in the database that you already run." },
        { label: "Redis", description: "Faster, but one more service to operate." },
      ],
    },
  ],
};

export const MIGRATION = {
  context: `## What I found

The \`orders\` table has **two** writers:

1. \`checkout\`, which sets \`total\` in cents
2. the nightly import, which sets it in dollars

> Reports have been wrong since the import was added.

See [the style guide](https://example.com/money).`,
  questions: [
    {
      header: "Unit",
      question: "Which unit should the column hold?",
      recommended: 0,
      options: [
        {
          label: "Cents",
          description: "An integer, so no rounding.",
          preview:
            "```diff\n-total = row.amount\n+total = round(row.amount * 100)  # the import has dollars\n```",
        },
        {
          label: "Dollars",
          description: "A decimal.",
          preview: "┌───────┬───────┐\n│ id    │ total │\n└───────┴───────┘",
        },
      ],
    },
    {
      header: "Checks",
      question: "Which checks should I add?",
      multiSelect: true,
      options: ["A constraint", "A unit test", "An alert"],
    },
    { header: "Window", question: "When can the migration run?", placeholder: "A day and an hour" },
  ],
};

export const APPROVAL = {
  kind: "approval",
  context: "The plan replaces one read replica.",
  action: { tool: "Bash", input: { command: "terraform apply -target=module.database" }, editable: true },
  questions: [{ question: "Run this command?", options: ["Allow", "Deny"] }],
};

export const AHEAD = {
  wait: false,
  questions: [
    {
      question: "What should the new flag be called?",
      options: ["--dry-run", "--check"],
      assume: "--dry-run",
    },
  ],
};

export const PUSH = {
  hostStop: "away",
  action: { tool: "Bash", input: { command: "git push origin main" } },
  context: "Push the release commit",
  options: [
    { label: "Allow" },
    { label: "Deny" },
    { label: "Always allow", description: "Bash(git push *), in this project", grants: true },
  ],
};

export const TURN = {
  kind: "turn",
  hostStop: "away",
  context: "The cache is in, and all **42** tests pass.",
  question: "What should it do next?",
};

export const DEPLOY_KEY = {
  questions: [
    { id: "key", header: "Key", question: "What is the deploy key?", secret: true },
    { id: "where", header: "Target", question: "Where is it for?", options: ["Staging", "Production"] },
  ],
};

export const RELEASE = {
  questions: [
    { question: "How many replicas?", required: true, input: { type: "integer", min: 1, max: 2000 } },
    { question: "Which offset?", input: { type: "number" } },
    { question: "Which day?", input: { type: "date", min: "2027-03-01" } },
    { question: "Which title?", input: { type: "text", initial: "Keep sessions across deploys" } },
  ],
};
