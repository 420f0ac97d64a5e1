id: escape_speed
field: astronomy
setting: A probe is launched from a planet.
inputs:
  planet_mass: {range: [0.3, 8], unit: Earth masses, meaning: of the planet}
  radius: {range: [0.5, 3], unit: Earth radii, meaning: of the planet}
outputs:
  speed:
    unit: km/s
    meaning: just enough to escape
    law: k*sqrt(planet_mass/radius)
    variants:
      - k*sqrt(planet_mass)/radius**p
      - k*planet_mass**q/sqrt(radius)
constants:
  k: {range: [0.6, 187.5], log: true}
  p: {range: [0.62, 0.95]}
  q: {range: [0.62, 0.9]}
