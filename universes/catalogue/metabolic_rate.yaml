id: metabolic_rate
field: biology
setting: Resting animals of many sizes are measured.
inputs:
  mass: {range: [0.5, 40], unit: kg, meaning: of the animal}
  temperature: {range: [5, 38], beyond: [38, 44], unit: °C, meaning: of its body}
outputs:
  power:
    unit: W
    meaning: used at rest
    law: k*mass**0.75*exp(b*temperature)
    variants:
      - k*mass**p*exp(b*temperature)
      - k*mass**0.75*(1 + c*temperature)
constants:
  k: {range: [0.02, 6.25], log: true}
  c: {range: [0.1, 0.2]}
  b: {range: [0.03, 0.07]}
  p: {range: [0.55, 0.68]}
