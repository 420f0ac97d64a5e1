id: tidal_force
field: astronomy
setting: A moon is stretched by its planet.
inputs:
  planet_mass: {range: [1, 10], unit: Earth masses, meaning: of the planet}
  moon_radius: {range: [0.5, 3], unit: 1000 km, meaning: of the moon}
  distance: {range: [2, 5], unit: 100000 km, meaning: from the planet}
outputs:
  stretch:
    unit: mm/s^2
    meaning: difference in pull across the moon
    law: k*planet_mass*moon_radius/distance**3
    variants:
      - k*planet_mass*moon_radius/distance**p
      - k*planet_mass*moon_radius**q/distance**3
constants:
  k: {range: [0.08, 25], log: true}
  p: {range: [2.1, 2.7]}
  q: {range: [1.15, 1.45]}
