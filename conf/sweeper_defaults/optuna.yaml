# @package hydra.sweeper
direction: maximize  # a job returns its dev score
