id: cooling
field: thermodynamics
setting: A warm body cools in still air.
inputs:
  start_excess: {range: [10, 80], unit: K, meaning: above the air at time zero}
  time: {range: [0, 20], unit: min, meaning: since then}
outputs:
  reading:
    unit: mV
    meaning: of a thermocouple on the body
    law: k*start_excess*exp(-b*time)
    variants:
      - k*start_excess*exp(-b*time**p)
      - k*start_excess/(1 + b*time)
constants:
  k: {range: [0.004, 1.25], log: true}
  b: {range: [0.05, 0.15]}
  p: {range: [0.65, 0.88]}
