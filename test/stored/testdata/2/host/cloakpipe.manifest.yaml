# A draft, from what the server says of itself; lines after > are the server's words.
# Remove what the agent does not need, and narrow each rule to what it does need.
# It refuses a name that a schema does not list, unless the schema asks for others, and a listed name in another case.
release: host
version: "0.1"
tools:
  find:
    server: orders
    effect: write
    # The same call again in one task gets the stored result if it is a quick retry, and is otherwise refused.
    # Add `repeat: run` if it must run again, or `repeat: replay` if it must always get the stored result.
    # An approver's key opens all the arguments. Others see only those that `show` lists, as in `approval: { show: [path] }`.
    approval: {}

  ping:
    server: remote
    effect: write
    # The same call again in one task gets the stored result if it is a quick retry, and is otherwise refused.
    # Add `repeat: run` if it must run again, or `repeat: replay` if it must always get the stored result.
    # An approver's key opens all the arguments. Others see only those that `show` lists, as in `approval: { show: [path] }`.
    approval: {}
