id: air_pressure
field: fluids
setting: A balloon rises through an atmosphere.
inputs:
  height: {range: [0, 10], unit: km, meaning: above the ground}
  temperature: {range: [200, 350], unit: K, meaning: of the air}
outputs:
  pressure:
    unit: kPa
    meaning: at the balloon
    law: k*exp(-b*height/temperature)
    variants:
      - k*exp(-b*height**p/temperature)
      - k/(1 + c*height/temperature)
constants:
  k: {range: [6, 1875], log: true}
  c: {range: [60, 120]}
  b: {range: [25, 50]}
  p: {range: [1.2, 1.45]}
