
; hint: <[\w.]*(Router?|Redirect)\b
(jsx_element
  open_tag: (jsx_opening_element name: (_) @_name)
  (#match? @_name "Router?$")) @element

(jsx_self_closing_element
  name: (_) @_name
  (#match? @_name "(Router?|^Redirect)$")) @element
