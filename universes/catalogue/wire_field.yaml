id: wire_field
field: electromagnetism
setting: A probe measures the field near a long straight wire.
inputs:
  current: {range: [1, 20], unit: A, meaning: in the wire}
  distance: {range: [1, 8], unit: cm, meaning: from the wire}
outputs:
  field:
    unit: µT
    meaning: magnetic flux density
    law: k*current/distance
    variants:
      - k*current/distance**p
      - k*current/(distance + b)
constants:
  k: {range: [1.2, 375], log: true}
  p: {range: [1.1, 1.45]}
  b: {range: [0.7, 3]}
