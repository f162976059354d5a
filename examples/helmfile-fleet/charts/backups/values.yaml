cron: "0 3 * * *"
