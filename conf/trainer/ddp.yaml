# For cslm: processes on one machine share each batch.
accelerator: cpu  # or gpu
devices: 2
