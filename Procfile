slack: CAIRN_METRICS_PORT=$PORT cairn slack
telegram: CAIRN_METRICS_PORT=$PORT cairn telegram
worker: CAIRN_METRICS_PORT=$PORT cairn worker
