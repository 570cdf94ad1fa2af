web_files = files('api.js', 'app.js', 'backup.js', 'brush.js', 'candidates.js', 'challengers.js',
  'checkpoints.js', 'curve.js', 'dialog.js', 'dom.js', 'events.js', 'experts.js', 'features.js',
  'fields.js', 'forget.js', 'format.js', 'heatmap.js', 'icon.svg', 'index.html', 'inputs.js',
  'layers.js', 'learner.js', 'lives.js', 'manage.js', 'nodes.js', 'offer.js', 'pending.js',
  'plot.js', 'policies.js', 'prediction.js', 'range.js', 'role.js', 'roster.js', 'scores.js',
  'span.js', 'style.css', 'terms.js', 'theme.js', 'thresholds.js', 'timeline.js', 'trial.js',
  'values.js')
