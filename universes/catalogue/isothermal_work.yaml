id: isothermal_work
field: thermodynamics
setting: A gas expands slowly at a constant temperature.
inputs:
  amount: {range: [0.5, 3], unit: mol, meaning: of gas}
  temperature: {range: [200, 600], unit: K, meaning: of the bath}
  ratio: {range: [1.2, 8], meaning: of the final volume to the first}
outputs:
  work:
    unit: J
    meaning: done by the gas
    law: k*amount*temperature*log(ratio)
    variants:
      - k*amount*temperature**p*log(ratio)
      - k*amount*temperature*(log(ratio) + b*ratio)
constants:
  k: {range: [0.48, 150], log: true}
  p: {range: [1.1, 1.4]}
  b: {range: [0.1, 0.4]}
