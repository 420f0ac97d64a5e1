id: settling_speed
field: fluids
setting: A small sphere sinks through a thick liquid.
inputs:
  radius: {range: [0.5, 3], unit: mm, meaning: of the sphere}
  excess_density: {range: [0.5, 5], unit: kg/L, meaning: over that of the liquid}
  viscosity: {range: [1, 6], unit: Pa s, meaning: of the liquid}
outputs:
  speed:
    unit: mm/s
    meaning: once it is steady
    law: k*radius**2*excess_density/viscosity
    variants:
      - k*radius**p*excess_density/viscosity
      - k*radius**2*excess_density/viscosity**q
constants:
  k: {range: [0.12, 37.5], log: true}
  p: {range: [1.2, 1.85]}
  q: {range: [0.55, 0.88]}
