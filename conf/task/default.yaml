# Where the user has chosen no task, a search and a study take all that the data has.
defaults:
  - ws353
  - _self_

default: true
