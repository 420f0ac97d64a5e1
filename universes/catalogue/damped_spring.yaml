id: damped_spring
field: mechanics
setting: A body moves on a spring through a resisting medium.
inputs:
  mass: {range: [0.5, 5], unit: kg, meaning: of the body}
  displacement: {range: [-2, 2], beyond: [[-4, -2], [2, 4]], unit: m, meaning: from rest}
  velocity: {range: [-3, 3], beyond: [[-6, -3], [3, 6]], unit: m/s, meaning: of the body}
outputs:
  acceleration:
    unit: m/s^2
    meaning: of the body
    law: -k*(displacement + c*velocity)/mass
    variants:
      - -k*(displacement + c*velocity + b*displacement**3)/mass
      - -k*(displacement + c*velocity)/mass**p
      - -k*(displacement + c*velocity*abs(velocity))/mass
constants:
  k: {range: [0.4, 125], log: true}
  c: {range: [0.15, 0.8]}
  b: {range: [0.1, 0.5]}
  p: {range: [0.55, 0.85]}
