"""query.py NODE PAGE TRACE SQL...: prints as JSON the rows that Perfetto's trace processor gives."""

import json
import subprocess
import sys
from pathlib import Path

from perfetto.common.query_result_iterator import QueryResultIterator
from perfetto.protos.perfetto.trace.perfetto_trace_pb2 import Trace
from perfetto.trace_processor.platform import PlatformDelegate
from perfetto.trace_processor.protos import ProtoFactory

node, page, file, *queries = sys.argv[1:]
data = Path(file).read_bytes()

if file.endswith(".pftrace"):
    trace = Trace.FromString(data)
    size = trace.ByteSize()
    trace.DiscardUnknownFields()
    assert trace.ByteSize() == size, "a field is not in Perfetto's messages"
else:
    json.loads(data)

protos = ProtoFactory(PlatformDelegate())
Rpc = protos.TraceProcessorRpc
requests = protos.TraceProcessorRpcStream()
requests.msg.add(request=Rpc.TPM_APPEND_TRACE_DATA, append_trace_data=data)
requests.msg.add(request=Rpc.TPM_FINALIZE_TRACE_DATA)
for sql in queries:
    requests.msg.add(request=Rpc.TPM_QUERY_STREAMING, query_args={"sql_query": sql})

engine = [node, Path(__file__).with_name("engine.js"), page]
replies = subprocess.check_output(engine, input=requests.SerializeToString())

answers = []
for reply in protos.TraceProcessorRpcStream.FromString(replies).msg:
    result = reply.query_result
    errors = [reply.fatal_error, reply.append_result.error, reply.finalize_data_result.error]
    assert not any([*errors, result.error]), reply
    if reply.HasField("query_result"):
        rows = QueryResultIterator(result.column_names, result.batch)
        answers.append([list(vars(row).values()) for row in rows])
print(json.dumps(answers))
