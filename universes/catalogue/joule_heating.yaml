id: joule_heating
field: electromagnetism
setting: A current warms a resistor.
inputs:
  current: {range: [0.5, 5], unit: A, meaning: through the resistor}
  resistance: {range: [1, 10], unit: Ω, meaning: when cold}
outputs:
  power:
    unit: W
    meaning: given off as heat
    law: k*current**2*resistance
    variants:
      - k*current**p*resistance
      - k*current**2*resistance*(1 + b*current)
constants:
  k: {range: [0.06, 18.75], log: true}
  p: {range: [1.55, 1.9]}
  b: {range: [0.1, 0.4]}
