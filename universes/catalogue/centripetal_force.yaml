id: centripetal_force
field: mechanics
setting: A body is whirled in a circle on a cord.
inputs:
  mass: {range: [0.5, 4], unit: kg, meaning: of the body}
  speed: {range: [1, 8], unit: m/s, meaning: along the circle}
  radius: {range: [0.5, 3], unit: m, meaning: of the circle}
outputs:
  tension:
    unit: N
    meaning: in the cord
    law: k*mass*speed**2/radius
    variants:
      - k*mass*speed**2/radius**p
      - k*mass*(speed**2/radius + b)
constants:
  k: {range: [0.08, 25], log: true}
  p: {range: [1.1, 1.45]}
  b: {range: [4, 15]}
