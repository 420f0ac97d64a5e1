id: radioactive_decay
field: quantum physics
setting: A counter watches a radioactive sample.
inputs:
  mass: {range: [1, 10], unit: µg, meaning: of the sample at time zero}
  time: {range: [0, 10], unit: h, meaning: since then}
outputs:
  count_rate:
    unit: 1/s
    meaning: at the counter
    law: k*mass*exp(-b*time)
    variants:
      - k*(mass*exp(-b*time) + c)
      - k*mass*exp(-b*time**p)
constants:
  k: {range: [4, 1250], log: true}
  b: {range: [0.12, 0.35]}
  c: {range: [0.5, 2]}
  p: {range: [0.62, 0.88]}
