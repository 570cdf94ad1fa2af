// The README's calls, through types generated from schema/openapi.json.
import createClient from "openapi-fetch";
import type { paths } from "./coppice.js";

declare const process: { argv: string[] };

function check(holds: unknown, what: string): asserts holds {
  if (!holds) throw new Error(what);
}

const api = createClient<paths>({ baseUrl: process.argv[2] });
const params = { path: { name: "shop" } };

const made = await api.PUT("/v1/learners/{name}", { params, body: { task: "classification" } });
check(made.data?.step === 0, "create");

for (let day = 0; day < 20; day++) {
  for (const body of [
    { x: { temp: 24.5, city: "Oslo", open: true }, y: "busy" },
    { x: { temp: 3, city: "Bergen", open: true }, y: "quiet" },
  ]) {
    check((await api.POST("/v1/learners/{name}/update", { params, body })).data, "update");
  }
}

const { data } = await api.POST("/v1/learners/{name}/predict", {
  params,
  body: { x: { temp: 21, city: "Oslo" }, explain: true },
});
check(data && "prediction" in data && data.prediction === "busy", "predict");

await api.POST("/v1/learners/{name}/predict", {
  params,
  body: { id: "day-41", x: { temp: 5, city: "Bergen" } },
});
const late = await api.POST("/v1/learners/{name}/update", {
  params,
  body: { id: "day-41", y: "quiet" },
});
check(late.data && "step" in late.data && late.data.step === 41, "a late label");

const metrics = await api.GET("/v1/learners/{name}/metrics", { params });
check(metrics.data?.step === 41, "metrics");
const inputs = await api.GET("/v1/learners/{name}/inputs", { params });
check(inputs.data?.inputs.some((input) => input.name === "city"), "inputs");

const batch = await api.POST("/v1/learners/{name}/predict", {
  params,
  body: [{ x: { temp: 21 } }, { x: { temp: 2 } }],
});
check(Array.isArray(batch.data) && batch.data.length === 2, "a batch");

// @ts-expect-error: the types must refuse what the daemon does.
await api.PUT("/v1/learners/{name}", { params, body: { task: "guessing" } });
// @ts-expect-error: an example is typed too.
await api.POST("/v1/learners/{name}/update", { params, body: { x: {}, y: "a", weight: "1" } });

const absent = await api.GET("/v1/learners/{name}", { params: { path: { name: "absent" } } });
check(typeof absent.error === "object" && absent.error.code === "unknown_learner", "an error");
