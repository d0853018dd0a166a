; Places where routes are declared in code. A capture's name is the tag that a framework's reader asks for, unless it
; starts with an underscore. The query runs only on files whose text matches one of the `hint:` expressions.

; hint: create(Browser|Hash)Router|useRoutes
(call_expression
  function: (identifier) @_name
  (#any-of? @_name "createBrowserRouter" "createHashRouter" "useRoutes")) @router
