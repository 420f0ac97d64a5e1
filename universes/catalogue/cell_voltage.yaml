id: cell_voltage
field: chemistry
setting: Two half-cells hold the same salt at different strengths.
inputs:
  ratio: {range: [0.2, 10], meaning: of their concentrations}
  temperature: {range: [275, 370], beyond: [370, 420], unit: K, meaning: of the cell}
outputs:
  voltage:
    unit: mV
    meaning: between them
    law: k*temperature*log(ratio)
    variants:
      - k*(temperature*log(ratio) + b)
      - k*temperature*(log(ratio) + c*ratio)
constants:
  k: {range: [0.0048, 1.5], log: true}
  b: {range: [150, 500], signed: true}
  c: {range: [0.08, 0.3]}
