#!/usr/bin/env node
// Teaches a learner when a cafe is busy, in one batch, and then asks it.
// Needs Node 18 or later. COPPICE_URL and COPPICE_TOKEN say where the daemon is.
/* global fetch, console */
import process from "node:process";

const { COPPICE_URL: url = "http://127.0.0.1:8470", COPPICE_TOKEN: token } = process.env;

async function call(method, route, body) {
  const response = await fetch(`${url.replace(/\/$/, "")}/v1/learners/cafe-node${route}`, {
    method,
    headers: token ? { Authorization: `Bearer ${token}` } : {},
    body: JSON.stringify(body),
  });
  const reply = await response.json();
  if (!response.ok) {
    throw new Error(reply.detail);
  }
  return reply;
}

async function main() {
  const examples = Array.from({ length: 500 }, (_, day) => {
    const x = { temperature: (day * 7) % 31, sky: day % 3 ? "clear" : "rain" };
    return { x, y: x.temperature > 15 && x.sky === "clear" ? "busy" : "quiet" };
  });
  await call("PUT", "", { task: "classification" });
  await call("POST", "/update", examples);

  const x = { temperature: 27, sky: "clear" };
  const { prediction, probabilities } = await call("POST", "/predict", { x });
  console.log(`27 degrees and clear: ${prediction} (${probabilities[prediction].toFixed(2)})`);
}

main().catch((error) => {
  console.error(error.message);
  process.exitCode = 1;
});
