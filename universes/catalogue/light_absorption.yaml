id: light_absorption
field: optics
setting: A beam crosses a coloured solution.
inputs:
  intensity: {range: [1, 10], unit: mW, meaning: going in}
  concentration: {range: [0.1, 2], unit: mmol/L, meaning: of the dye}
  path: {range: [0.2, 2], unit: cm, meaning: through the solution}
outputs:
  signal:
    unit: mV
    meaning: from the detector
    law: k*intensity*exp(-b*concentration*path)
    variants:
      - k*intensity*exp(-b*concentration**p*path)
      - k*intensity*exp(-b*(concentration + c)*path)
constants:
  k: {range: [0.8, 250], log: true}
  b: {range: [0.3, 0.7]}
  p: {range: [0.55, 0.85]}
  c: {range: [0.4, 1.2]}
