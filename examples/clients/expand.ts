// npm install && npm run types && npm start -- "Where did he study?"
import type { components } from "./rewright.js";

type Request = components["schemas"]["ExpandRequest"];
type Result = components["schemas"]["ExpandResult"];

const { REWRIGHT_URL = "http://127.0.0.1:8000", REWRIGHT_TOKEN = "" } = process.env;

export async function standalone(request: Request): Promise<string> {
  const headers = { Authorization: `Bearer ${REWRIGHT_TOKEN}` };
  const options = { method: "POST", headers, body: JSON.stringify(request), signal: AbortSignal.timeout(2000) };
  try {
    const reply = await fetch(`${REWRIGHT_URL}/v1/expand`, options);
    if (!reply.ok) throw new Error(await reply.text());
    return ((await reply.json()) as Result).rewritten;
  } catch (error) {
    console.error(`Not rewritten: ${error}`);
    return request.question;
  }
}

const history: Request["history"] = [
  { role: "user", content: "Who runs Nvidia?" },
  { role: "assistant", content: "Jensen Huang." },
];
console.log(await standalone({ question: process.argv[2] ?? "Where did he study?", history }));
