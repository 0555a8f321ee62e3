# images/toolbox and structure-tests/toolbox.yaml are found by their names; this file only adds to that.
images:
  toolbox:
    prepare: ./get-busybox.sh
    network: none
