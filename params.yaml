# The size at which `dvc repro` runs the studies: smoke, quick, or for those of the papers, full.
size: quick
