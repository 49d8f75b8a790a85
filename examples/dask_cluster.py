"""The same line on a Dask cluster. The model travels with the query, so the workers need no file and no set-up."""

import ROOT
from distributed import Client, LocalCluster
from higgs.dataset import FEATURES, FILE, MODEL

import inloop

if __name__ == "__main__":
    cluster = LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None)
    with cluster, Client(cluster) as client:
        df = ROOT.RDataFrame("sig_tree", str(FILE), executor=client)
        df = inloop.rdf.define(df, "score", inloop.Model(MODEL), FEATURES)
        passed = df.Filter("score > 0.5").Count().GetValue()
    print("\nsignal events with a score above 0.5:", passed)
