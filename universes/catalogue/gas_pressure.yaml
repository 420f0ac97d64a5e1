id: gas_pressure
field: thermodynamics
setting: A gas is held in a cylinder.
inputs:
  amount: {range: [0.5, 3], unit: mol, meaning: of gas}
  temperature: {range: [200, 600], unit: K, meaning: of the gas}
  volume: {range: [2, 10], unit: L, meaning: of the cylinder}
outputs:
  pressure:
    unit: kPa
    meaning: of the gas
    law: k*amount*temperature/volume
    variants:
      - k*amount*temperature/volume**p
      - k*(amount*temperature/volume - b*amount**2/volume**2)
constants:
  k: {range: [0.48, 150], log: true}
  p: {range: [1.1, 1.45]}
  b: {range: [70, 130]}
