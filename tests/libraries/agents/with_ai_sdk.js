import { generateText, isStepCount, tool } from "ai";
import { approvals, run } from "handraise/ai";
import { z } from "zod";
import { modelThatCalls } from "../node/model.js";

const refund = tool({
  inputSchema: z.object({ cents: z.number() }),
  execute: ({ cents }) => console.log(`refunded ${cents}`) ?? "done",
});
const model = modelThatCalls(["refund", { cents: 500 }], ["refund", { cents: 700 }]);
const settings = { model, tools: { refund }, stopWhen: isStepCount(5) };

const { text } =
  process.argv[2] === "inline"
    ? await generateText({
        ...settings,
        prompt: "Refund both",
        toolApproval: approvals(settings.tools, ["refund"]),
      })
    : await run(
        "Refund both",
        (messages) => generateText({ ...settings, messages, toolApproval: { refund: "user-approval" } }),
        { state: "run.json" },
      );
console.log(text);
