id: population_growth
field: biology
setting: Yeast grows in a flask.
inputs:
  population: {range: [0.5, 10], unit: million cells, meaning: now}
  food: {range: [1, 5], unit: g/L, meaning: concentration of sugar}
outputs:
  growth:
    unit: thousand cells/h
    meaning: of the population
    law: k*population*(food - b*population)
    variants:
      - k*population*(food - b*population**p)
      - k*population*food*(1 - b*log(population))
constants:
  k: {range: [1.2, 375], log: true}
  b: {range: [0.2, 0.6]}
  p: {range: [1.15, 1.45]}
