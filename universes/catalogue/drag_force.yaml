id: drag_force
field: fluids
setting: A plate is towed through a fluid.
inputs:
  density: {range: [0.5, 3], unit: kg/L, meaning: of the fluid}
  speed: {range: [0.5, 6], unit: m/s, meaning: of the plate}
  area: {range: [0.2, 2], unit: m^2, meaning: of the plate}
outputs:
  drag:
    unit: kN
    meaning: against the motion
    law: k*density*speed**2*area
    variants:
      - k*density*speed**p*area
      - k*area*(density*speed**2 + b*speed)
constants:
  k: {range: [0.032, 10], log: true}
  p: {range: [1.55, 1.9]}
  b: {range: [2, 6]}
