"""One request, from its two ends to a plan or a refusal. Start at `pipeline.plan_path`."""
