"""Never writing over, or deleting, a file that the launch reads or that embedlab did not make."""
