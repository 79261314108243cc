# Pages are extracted on a Dask worker.
common=(--host 127.0.0.1 --no-dashboard --dashboard-address 127.0.0.1:0 --scheduler-file scheduler.json)
dask scheduler --port 0 "${common[@]}" &
eventually grep address scheduler.json
dask worker --no-nanny --nthreads 1 "${common[@]}" &> worker.log &
eventually grep "Registered to" worker.log
serve_tutorial
asynccrawl crawl "$url" --cluster "$(grep -om1 'tcp://[0-9.:]*' scheduler.json)"
asynccrawl export | expect "ROLLBACK TO"
