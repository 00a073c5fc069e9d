"""The planner, on numpy and scipy alone.

`world_model.WorldModel` builds memory → freespace → metric → roadmap as data arrives, and
`query.pipeline.plan_path` answers a request from them.
"""
