web_files = files('api.js', 'app.js', 'challengers.js', 'forget.js',
  'candidates.js', 'fields.js', 'nodes.js', 'offer.js', 'policies.js',
  'checkpoints.js', 'curve.js', 'dom.js', 'events.js', 'experts.js',
  'features.js', 'format.js', 'heatmap.js', 'icon.svg', 'index.html', 'inputs.js', 'learner.js',
  'layers.js', 'lives.js',
  'pending.js', 'plot.js', 'prediction.js', 'roster.js', 'scores.js', 'style.css', 'terms.js',
  'theme.js', 'thresholds.js', 'timeline.js', 'trial.js')
