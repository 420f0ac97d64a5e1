id: fringe_spacing
field: optics
setting: Light from two slits falls on a screen.
inputs:
  wavelength: {range: [400, 700], unit: nm, meaning: of the light}
  distance: {range: [0.5, 4], unit: m, meaning: to the screen}
  separation: {range: [0.2, 1], unit: mm, meaning: of the slits}
outputs:
  spacing:
    unit: µm
    meaning: between bright fringes
    law: k*wavelength*distance/separation
    variants:
      - k*wavelength*distance**p/separation
      - k*wavelength*distance/(separation + b)
constants:
  k: {range: [0.06, 18.75], log: true}
  p: {range: [1.12, 1.45]}
  b: {range: [0.15, 0.5]}
