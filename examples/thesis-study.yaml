# Does touch help to insert a 20 mm peg? Eight trainings and 640 test episodes: about 80 minutes of one core.
#   tactlab study run examples/thesis-study.yaml
version: 1
name: Vision against vision and touch
seeds: [0, 1]
compare: senses

steps:
  train:
    run: {kind: train, rig: insertion-sim, steps: 6000, size: 1m}
    grid:
      senses: [[vision], [vision, touch]]
      trained at:
        2 mm: {task: {hole_diameter_mm: 22}}
        0.5 mm: {task: {hole_diameter_mm: 20.5}}

  test:
    after: train
    run: {kind: eval, episodes: 20}
    grid:
      hole:
        2 mm, 0°: {task: {hole_diameter_mm: 22, tilt_deg: 0}}
        1 mm, 4°: {task: {hole_diameter_mm: 21, tilt_deg: 4}}
        0.5 mm, 0°: {task: {hole_diameter_mm: 20.5, tilt_deg: 0}}
        0.5 mm, 4°: {task: {hole_diameter_mm: 20.5, tilt_deg: 4}}
