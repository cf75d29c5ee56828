# @package hydra
# Hydra's own settings, as prexp needs them.
run:
  dir: outputs/${invocation:}
sweep:
  dir: outputs/${invocation:}
  subdir: hydra/${hydra.job.num}
sweeper:
  params: {} # Hydra cannot add a key to its own default, which is null
output_subdir: null
job:
  name: prexp
help:
  app_name: prexp
  header: ${hydra.help.app_name} runs experiments in pattern recognition, and tracks them in MLflow.
  footer: Use --hydra-help for Hydra's own flags.
  template: |
    ${hydra.help.header}

      prexp dataset=wine classifier=qda               one run
      prexp -m dataset=digits classifier.k=1,3,5      a sweep
      prexp dataset=file dataset.path=my.csv          your own data
      prexp classifier=svm --cfg job                  the keys that you can set

    == Subcommands (each has its own --help) ==

      ui          open MLflow's UI on the runs
      init        make a study folder
      inspect     show how a data file is read
      compare     rank runs, and test their differences
      plot        draw a run's figures again, as PDF or SVG
      reproduce   run a job again from its record
      export      fit on all the data and log an MLflow model
      predict     decide on new data
      sync        send MLflow the runs that it lacks

    == Config groups (group=option) ==

    $APP_CONFIG_GROUPS
    == Config (key=value) ==

    $CONFIG
    ${hydra.help.footer}
