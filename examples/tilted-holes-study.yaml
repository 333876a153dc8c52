# What the thesis built but never ran: the tool tilts too, and the hole turns between episodes.
# The camera cannot see which way a hole leans, so the policy first learns to feel a gentler one.
#   tactlab study run examples/tilted-holes-study.yaml
version: 1
name: Five axes on holes tilted up to 15°
seeds: [0]
compare: senses

steps:
  gentle:
    run:
      kind: train
      rig: insertion-sim
      steps: 10000
      size: 1m
      task: {actions: 5d, hole_diameter_mm: 21, tilt_deg: 10}
    grid:
      senses: [[vision], [vision, touch]]

  steep:
    after: gentle
    run: {kind: train, steps: 14000, task: {tilt_deg: 15}}

  test:
    after: steep
    run: {kind: eval, episodes: 20}
    grid:
      task.tilt_deg: [4, 10, 15]
